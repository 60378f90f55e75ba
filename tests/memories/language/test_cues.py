import pytest

from memories.language.cues import cue_of, strip_cues, without_preamble
from memories.vocabulary import Cue


@pytest.mark.parametrize(
    ("text", "cue", "claim"),
    [
        ("I keep bees.", Cue.NONE, "I keep bees."),
        ("I know a snow sculptor.", Cue.NONE, "I know a snow sculptor."),
        ("I swim now and then.", Cue.NONE, "I swim now and then."),
        ("The flat is too small.", Cue.NONE, "The flat is too small."),
        ("I work as a correction officer.", Cue.NONE, "I work as a correction officer."),
        ("我每周三去还书。", Cue.NONE, "我每周三去还书。"),
        ("I now teach in Leeds.", Cue.CHANGE, "I teach in Leeds."),
        ("I don't row any more.", Cue.CHANGE, "I don't row."),
        ("I no longer row.", Cue.CHANGE, "I do not row."),
        ("I'm no longer a nurse.", Cue.CHANGE, "I'm not a nurse."),
        ("Actually, I moved to Leeds.", Cue.CHANGE, "I moved to Leeds."),
        ("我现在住在苏州。", Cue.CHANGE, "我住在苏州。"),
        ("我不再喝酒。", Cue.CHANGE, "我不喝酒。"),
        ("Oops, I misspoke: my desk is on floor 3.", Cue.CORRECTION, "my desk is on floor 3."),
        ("Actually, I was born in Cork.", Cue.CORRECTION, "I was born in Cork."),
        ("不好意思，刚才记错了，我住在三楼。", Cue.CORRECTION, "我住在三楼。"),
        ("I now play the viola, too.", Cue.ADDITION, "I play the viola."),
        ("我现在也喜欢游泳。", Cue.ADDITION, "我喜欢游泳。"),
    ],
)
def test_a_cue_is_named_and_can_be_taken_out(text, cue, claim):
    assert (cue_of(text), strip_cues(text)) == (cue, claim)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Sorry, my mistake: my desk is now on floor 3.", "My desk is now on floor 3."),
        ("更正一下，我住在三楼。", "我住在三楼。"),
        ("iPads are what we use.", "iPads are what we use."),
        ("Correction:", "Correction:"),
    ],
)
def test_only_the_opening_apology_is_left_out_of_what_is_remembered(text, kept):
    assert without_preamble(text) == kept
