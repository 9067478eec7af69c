OK_FORMAT = True

test = {
    "name": "q1",
    "points": 1,
    "suites": [{"type": "doctest", "cases": [{"code": ">>> rain.shape\n(5, 3)", "hidden": False}]}],
}
