import json

from temperature import to_fahrenheit


def test(name, points, pairs, visibility):
    """Each right conversion earns its share of the points."""
    wrong = [(celsius, want) for celsius, want in pairs if to_fahrenheit(celsius) != want]
    return {
        "name": name,
        "score": points * (1 - len(wrong) / len(pairs)),
        "max_score": points,
        "output": "\n".join(f"{celsius} °C should be {want} °F" for celsius, want in wrong),
        "visibility": visibility,
    }


tests = [
    test("Whole degrees", 6, [(0, 32), (100, 212), (-40, -40)], "visible"),
    test("Half degrees", 4, [(2.5, 36.5), (5, 41)], "after_due_date"),
]
with open("/autograder/results/results.json", "w") as results:
    json.dump({"tests": tests}, results)
