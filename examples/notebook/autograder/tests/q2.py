from otter.test_files import test_case

OK_FORMAT = False
name = "q2"


@test_case(points=1)
def test_bergen(means):
    assert means["Bergen"] == 220


@test_case(points=3, hidden=True)
def test_a_missing_month_is_not_a_dry_one(means):
    assert means["Lisbon"] == 80
