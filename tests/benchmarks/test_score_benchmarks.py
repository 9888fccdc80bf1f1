def test_recovery_accounts_for_every_true_edge_and_favours_splines(script):
    bnrc, linear = (script("recovery").recovery(score, 7, 50, 3) for score in ("bnrc", "bic"))
    for counts in (bnrc, linear):
        assert counts["Right"] + counts["Reversed"] + counts["Missed"] == 3 * 14
    assert bnrc["Right"] > linear["Right"]


def test_the_timing_table_has_a_row_for_each_case(script, shared_data, capsys):
    script("scores").main([str(shared_data), "--tables", "clgaussian_test", "--variables", "5"])
    cases = [line.split(" | ")[1] for line in capsys.readouterr().out.splitlines()[2:]]
    assert cases == ["bic", "aic", "bnrc, 50 rows", "bnrc, 400 rows"]
