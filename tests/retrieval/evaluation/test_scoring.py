from retrieval.evaluation.conversations import Question
from retrieval.evaluation.scoring import ScoredQuestion, report


def answer(cited, milliseconds, **labels):
    return ScoredQuestion("ada", Question(query="?", **labels), list(cited), milliseconds)


def test_known_answers_give_their_measures():
    scored = report(
        [
            answer("abcdef", 10, gold=["a", "f"], category=1),
            answer("ab", 20, gold=["b"], stale=["a"], category=1),
            answer("xba", 30, gold=["b"], stale=["a"]),
            answer("", 90, gold=["a"], category="none"),
        ]
    )
    assert scored.overall.measures == {
        "any@1": 25,
        "any@5": 75,
        "any@10": 75,
        "all@5": 50,
        "all@10": 75,
        "newest_first": 50,
    }
    assert {name: scores.measures["any@5"] for name, scores in scored.categories.items()} == {"1": 100, "none": 0}
    assert (scored.p50_ms, scored.p95_ms) == (20, 90)
