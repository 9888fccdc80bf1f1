"""Tables whose scores were frozen from R. They come from arithmetic alone, so no library can change them."""

import pandas as pd


def _uniform(state=2011):
    while True:
        state = state * 48271 % 2147483647
        yield state / 2147483647


def survey_table(rows=600):
    """Discrete A to D and continuous W to Z, each dependent on some of the earlier ones."""
    draw, records = _uniform().__next__, []
    for _ in range(rows):
        a = int(3 * draw() ** 2)
        b = (a + (draw() < 0.3)) % 2
        c = (a + b + int(3 * draw() ** 3)) % 4
        d = int(draw() < 0.1 + 0.2 * c)
        w = 10 * draw()
        x = w / 2 + draw() + draw()
        y = a + (1 + b) * x * draw()
        records.append((*(f"v{code}" for code in (a, b, c, d)), w, x, y, x - y + (1 + d) * draw()))
    return pd.DataFrame(records, columns=list("ABCDWXYZ")).astype(dict.fromkeys("ABCD", "category"))
