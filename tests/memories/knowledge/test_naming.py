from uuid import uuid4

import pytest

from memories.knowledge.mentions import read_mention
from memories.knowledge.naming import KnownEntity, Naming, same_entities
from memories.resolution.referent import in_the_same_terms
from memories.vocabulary import About


def sibling(description, name="", relation="sister"):
    return Naming(description, name, relation, "sibling")


SISTER, ANA, BEA = sibling("my sister"), sibling("my sister", "Ana"), sibling("my sister", "Bea")
FRIEND = Naming("my friend", "", "friend", "friend")


def chosen(naming, *entities, in_chat=()):
    """The places of the chosen entities, each of which is given as its namings."""
    known = [KnownEntity(uuid4(), namings) for namings in entities]
    ids = [one.id for one in known]
    return [ids.index(pk) for pk in same_entities(naming, known, [ids[place] for place in in_chat])]


@pytest.mark.parametrize(
    ("naming", "known"),
    [
        (SISTER, ANA),
        (ANA, SISTER),
        (Naming(name="ana"), ANA),
        (Naming(name="Ana Silva"), ANA),
        (sibling("my big sister"), SISTER),
        (sibling("我妹"), SISTER),
        (sibling("姐姐"), sibling("我姐")),
        (Naming("我妈", "", "mother", "parent"), Naming("母亲", "", "mother", "parent")),
        (Naming("my wife", "", "wife", "partner"), Naming("my girlfriend", "", "girlfriend", "partner")),
        (Naming("my best mate", about="friend"), Naming("my best mate", "Shaz", about="friend")),
        (Naming(name="gran"), Naming("my gran", "", "", "relative")),
        (Naming("my gran", "", "", "relative"), Naming(name="gran")),
    ],
)
def test_another_way_to_say_it_is_the_same_entity(naming, known):
    assert chosen(naming, [known]) == [0]


@pytest.mark.parametrize(
    ("naming", "known"),
    [
        (BEA, ANA),
        (Naming(name="Ana"), SISTER),
        (Naming(name="Anabel"), ANA),
        (sibling("my brother", relation="brother"), SISTER),
        (sibling("my younger sister"), sibling("my older sister")),
        (sibling("我妹"), sibling("我姐")),
        (Naming("my friend", "Ana", "friend", "friend"), ANA),
        (Naming("my sister's husband", "", "", "relative"), SISTER),
        (Naming("her husband", "", "", "other"), Naming("my husband", "", "husband", "partner")),
        (FRIEND, FRIEND),
    ],
)
def test_what_may_be_somebody_else_is_kept_apart(naming, known):
    assert chosen(naming, [known]) == []


def test_of_two_sisters_only_the_chat_says_which_is_meant():
    assert chosen(SISTER, [ANA], [BEA]) == []
    assert chosen(SISTER, [ANA], [BEA], in_chat=[1, 0]) == [1]
    assert chosen(SISTER, [ANA], [BEA], [SISTER]) == [2]
    assert chosen(FRIEND, [FRIEND], in_chat=[0]) == [0]


def test_a_name_beside_a_relation_shows_two_entities_to_be_one():
    assert chosen(ANA, [SISTER], [Naming(name="Ana")]) == [1, 0]


@pytest.mark.parametrize(
    ("words", "about", "read"),
    [
        ("my sister Ana", About.SIBLING, ("my sister", "Ana", "sister")),
        ("my sister ana", About.SIBLING, ("my sister", "ana", "sister")),
        ("my little brother", About.SIBLING, ("my little brother", "", "brother")),
        ("Ana, my sister", About.SIBLING, ("my sister", "Ana", "sister")),
        ("a cat named Miso", About.PET, ("a cat", "Miso", "cat")),
        ("meine Schwester", About.SIBLING, ("meine Schwester", "", "sister")),
        ("我儿子乐乐", About.CHILD, ("我儿子", "乐乐", "son")),
        ("我爸爸", About.PARENT, ("我爸爸", "", "father")),
        ("her husband Raj", About.PARTNER, ("her husband", "Raj", "other")),
        ("my sister's husband", About.RELATIVE, ("my sister's husband", "", "relative")),
        ("Ben", About.CHILD, ("", "Ben", "")),
        ("Theo's", About.CHILD, ("", "Theo", "")),
        ("老魏", About.COLLEAGUE, ("", "老魏", "")),
        ("she", About.SIBLING, ("", "", "")),
        ("She", About.SIBLING, ("", "", "")),
        ("sister " * 50, About.SIBLING, ("", "", "")),
    ],
)
def test_a_mention_is_read_as_a_description_a_name_and_a_relation(db, words, about, read):
    naming = read_mention(words, about)
    assert (naming.description, naming.name, naming.relation or naming.about) == read


@pytest.mark.parametrize(
    ("earlier", "later", "compared"),
    [
        ("My sister is in Porto", "ana left for Lyon", ("My sister is in Porto", "my sister left for Lyon")),
        ("Ana is in Porto", "she left for Havana", ("Ana is in Porto", "Ana: she left for Havana")),
        ("she is in Porto", "Ana left", ("Ana: she is in Porto", "Ana left")),
    ],
)
def test_two_statements_on_one_entity_are_compared_under_one_alias(earlier, later, compared):
    assert in_the_same_terms(earlier, later, ["Ana", "my sister"]) == compared
