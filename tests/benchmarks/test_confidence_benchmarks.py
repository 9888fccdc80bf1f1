def test_posteriors_are_calibrated_on_data_from_the_prior(script):
    summary = script("calibration").calibration(tables=60, variables=5, rows=30, seed=1)
    assert summary["edges"].sum() == 60 * 20
    assert ((summary["true"] - summary["posterior"]).abs() < 4 * summary["error"]).all()


def test_the_wide_case_runs_the_command_and_measures_it(script, capsys):
    assert script("confidence").wide(6)
    assert "6 variables" in capsys.readouterr().out
