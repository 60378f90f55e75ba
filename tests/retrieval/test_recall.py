"""What recall finds, and in which order, with the real models."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memories.database.cluster import has_citus
from memories.policy.ranking import Weights
from retrieval.ranking.signals import Signal
from tests.support.episodes import chat, explained, shares, texts

GARDENING = (
    "I planted tomatoes along the south fence.",
    "My roses need pruning every February.",
    "The compost heap is finally warm.",
    "我在阳台上种了薄荷和罗勒。",
    "月季需要充足的光照。",
)


def set_policy(hub, **ranking):
    hub.project.policy_overrides = {"ranking": ranking}
    hub.project.save()


def test_a_memory_is_found_by_its_meaning_in_either_language(hub):
    chat(hub, *GARDENING, "The ferry to Orkney leaves at nine.", "我养了一只布偶猫。")
    assert texts(hub.recall("When does the boat go?"))[0] == "The ferry to Orkney leaves at nine."
    assert texts(hub.recall("我家猫最近掉毛厉害怎么办"))[0] == "我养了一只布偶猫。"
    assert texts(hub.recall("My cat is shedding a lot, what should I do?"))[0] == "我养了一只布偶猫。"


@pytest.mark.parametrize(
    "query", ["What is my passport number?", "我的护照号码是多少？", "passport number", "thanks!", "嗯，多谢"]
)
def test_a_query_on_nothing_that_is_stored_returns_nothing(hub, query):
    chat(hub, *GARDENING)
    assert hub.recall(query) == []
    assert hub.recall(query, effort="thorough") == []


def test_scores_lie_between_the_minimum_and_one_and_descend(hub):
    chat(hub, *GARDENING)
    scores = [memory["score"] for memory in hub.recall("What did I plant in the garden?")]
    assert len(scores) > 1
    assert scores == sorted(scores, reverse=True)
    assert hub.project.policy.ranking.floor <= scores[-1] < 0.5 < scores[0] <= 1


def test_the_speaker_that_a_query_names_is_a_boost_and_no_filter(hub):
    chat(hub, ("Mira", "I adopted a greyhound."), ("Tom Okafor", "I adopted a beagle."))
    assert texts(hub.recall("Which dog did Tom adopt?")) == ["I adopted a beagle.", "I adopted a greyhound."]
    assert texts(hub.recall("Which dog did Mira adopt?")) == ["I adopted a greyhound.", "I adopted a beagle."]


def test_a_speakers_own_words_and_news_of_them_come_before_thanks_to_them(hub):
    chat(hub, ("Tom", "Thanks, Mira!! You are the best, Mira."), session="a")
    chat(hub, ("Mira", "These days I mostly paint harbours."), session="b")
    chat(hub, ("Tom", "Mira is off until the ninth of May."), session="c")
    chat(hub, ("Tom", "Piet is off until the third of May."), session="d")
    assert "harbours" in texts(hub.recall("What does Mira paint?"))[0]
    assert "ninth" in texts(hub.recall("Until when is Mira off?"))[0]


def test_an_answer_is_found_through_its_question_also_across_writes(hub):
    chat(hub, ("assistant", "Which city did you grow up in?"), session="one", at="2025-03-01T10:00:00Z")
    chat(hub, "Tartu, mostly.", session="one", at="2025-03-01T10:01:00Z")
    chat(hub, "Pasta, mostly.", session="two", at="2025-03-01T10:00:30Z")
    replies = shares(hub, "Where am I from, which city?", "reply")
    assert replies["Tartu, mostly."] > 0 == replies.get("Pasta, mostly.", 0)


@pytest.mark.parametrize("query", ["Where did I eat last weekend?", "我上周末在哪里吃的饭？"])
def test_a_time_phrase_finds_what_happened_then(hub, query):
    chat(hub, "I ate at the noodle bar.", at="2024-02-10T20:00:00Z")
    chat(hub, "I ate at the harbour grill.", at="2024-03-09T20:00:00Z")
    chat(hub, "I ate at the station cafe.", at="2024-03-16T20:00:00Z")
    assert texts(hub.recall(query, now="2024-03-17T12:00:00Z"))[0] == "I ate at the harbour grill."


def test_the_assistants_words_lead_only_when_the_query_asks_for_them(hub):
    chat(hub, "I am reading a novel about whales.", ("assistant", "A good novel to read next is Moby-Dick."))
    assert "whales" in texts(hub.recall("Which novel is being read?"))[0]
    assert "Moby-Dick" in texts(hub.recall("Which novel did you suggest I read next?"))[0]


def test_the_later_of_two_statements_on_one_topic_comes_first(hub):
    chat(hub, "I have 14 stamps from Iceland in my stamp collection.", session="a", at="2025-01-05T10:00:00Z")
    chat(hub, "With today's find, my collection is up to 19 Icelandic stamps.", session="b", at="2025-04-05T10:00:00Z")
    assert "19" in texts(hub.recall("How many stamps from Iceland do I have in my collection?"))[0]
    assert "14" in texts(hub.recall("How many stamps from Iceland did I have in January 2025?"))[0]


def test_a_passing_state_decays_and_an_allergy_does_not(hub):
    hub.state("I am on a juice diet.", type="state", at="2025-01-01T00:00:00Z", valid_until="2026-01-01T00:00:00Z")
    hub.state("I am allergic to celery.", type="safety", at="2025-01-01T00:00:00Z")
    query = "Is my diet affected by an allergy?"
    assert shares(hub, query, "recency", now="2025-01-08T00:00:00Z") == {
        "I am on a juice diet.": -Weights().recency / 2,
        "I am allergic to celery.": 0,
    }


def test_a_constraint_is_recalled_for_a_request_that_does_not_mention_it(hub):
    hub.state("我对核桃过敏", type="safety", at="2025-01-01T00:00:00Z")
    chat(hub, *GARDENING, at="2025-03-01T00:00:00Z")
    for query in ("给我推荐一个晚饭食谱", "Suggest a recipe for dinner"):
        assert "我对核桃过敏" in texts(hub.recall(query, now="2025-04-01T00:00:00Z"))[:3]


def test_of_many_limits_a_request_finds_first_the_one_that_bears_on_it(hub):
    limits = ["I only wear natural fibres.", "I keep kosher.", "I cannot stand jazz.", "I am afraid of heights."]
    hub.observe(facts=[{"text": text, "type": "constraint"} for text in limits])
    bearing = shares(hub, "Any tips on what to order in Lyon?", "bearing")
    assert max(bearing, key=bearing.get) == "I keep kosher."
    assert set(shares(hub, "Which music do I dislike?", "bearing").values()) == {0}


def test_a_vague_query_is_widened_from_the_session_or_else_the_profile(hub):
    hub.state("我喜欢爵士乐", type="preference", at="2025-01-01T00:00:00Z")
    chat(hub, "我看过的科幻电影里，星际穿越最好。", *GARDENING, at="2025-02-01T00:00:00Z")
    hub.send(session="tonight", messages=[{"role": "user", "content": "今晚想看部电影"}])
    assert "星际穿越" in texts(hub.recall("推荐一个", session="tonight"))[0]
    assert texts(hub.recall("推荐一个"))[0] == "我喜欢爵士乐"


def test_a_dialogue_is_read_for_what_the_user_says(hub):
    chat(hub, *GARDENING, "I broke my wrist skating last winter.")
    dialogue = "User: Hello\nAssistant: How are the roses and tomatoes?\nUser: My wrist hurts again."
    assert "wrist" in texts(hub.recall(dialogue))[0]


def test_thorough_effort_adds_the_cross_encoders_share(hub):
    chat(hub, "I often wonder what my sister does for a living.", "My sister is a dentist.")
    read = shares(hub, "What is my sister's job?", "reranker", effort="thorough")
    assert list(read) == ["My sister is a dentist.", "I often wonder what my sister does for a living."]
    assert read["My sister is a dentist."] == max(read.values())


@pytest.mark.parametrize("query", ["How many beds did I plant?", "Can you suggest something for my garden?"])
def test_thorough_effort_leaves_sums_and_advice_to_the_fast_ranking(hub, query):
    chat(hub, *GARDENING)
    assert hub.recall(query, effort="thorough") == hub.recall(query) != []


def test_feedback_lifts_what_was_relevant(hub):
    chat(hub, "The spare key is under the blue pot.", "The shed key hangs by the door.")
    reply = explained(hub, "Where is the key?")
    first, second = reply["memories"]
    hub.post(f"/recalls/{reply['recall_id']}/feedback", {"relevant": {first["id"]: False, second["id"]: True}})
    learnt = shares(hub, "Where is the key?", "usefulness")
    assert learnt[first["text"]] < 0 < learnt[second["text"]]


def test_a_projects_policy_sets_the_weights_and_the_minimum_score(hub):
    assert set(Weights.model_fields) == set(Signal)
    chat(hub, "I drink green tea.", ("assistant", "Green tea is best brewed at 80 degrees."))
    set_policy(hub, weights={"assistant": 20})
    assert "brewed" in texts(hub.recall("green tea"))[0]
    set_policy(hub, floor=1)
    assert hub.recall("green tea") == []


def test_the_number_of_queries_does_not_depend_on_the_limit(hub):
    chat(hub, *(f"Parcel {number} is on shelf {number + 100}." for number in range(40)))
    counts = {}
    for limit in (1, 40):
        with CaptureQueriesContext(connection) as queries:
            assert len(hub.recall("Which shelf is the parcel on?", limit=limit)) == limit
        counts[limit] = len(queries)
    assert counts[1] == counts[40] == 7 + has_citus()


@pytest.mark.parametrize("query", ["?", "%s ' \\ $1", "的", "a:" * 4000, "字" * 8000, "<a>:\nAssistant:", "🙂 x"])
def test_an_odd_query_is_answered(hub, query):
    chat(hub, ("A (b) [c", "I keep bees."), "...and so")
    assert explained(hub, query, include_archived=True, effort="thorough")["degraded"] == []


def test_the_cross_encoder_does_not_put_a_full_old_statement_before_a_terse_new_one(hub):
    chat(hub, "The chess club at the Harbour Street library has 14 members.", at="2025-01-05T00:00:00Z", session="a")
    chat(hub, "Three more joined, so the chess club is up to 17.", at="2025-03-05T00:00:00Z", session="b")
    query = "What is the size of the chess club at the Harbour Street library now?"
    assert ["17" in hub.recall(query, effort=effort)[0]["text"] for effort in ("fast", "thorough")] == [True, True]
