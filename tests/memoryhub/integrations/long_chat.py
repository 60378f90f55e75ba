"""Forty turns about a garden, with answers as long as a brief assistant's."""

from itertools import product

PLANTS = ("tomatoes", "leeks", "roses", "raspberries", "dahlias", "runner beans", "apple trees", "pumpkins")
CONCERNS = (
    (
        "When is the right time to plant {plant} in the bed by the north wall?",
        "Wait until the soil has warmed and the last frost is past before you plant {plant}. A north wall keeps the "
        "ground cold for two weeks longer than the open garden. Cover the bed with fleece in the meantime, and dig in "
        "a barrow of compost so that the roots have something to start on.",
    ),
    (
        "How much water do {plant} need in a dry July?",
        "Give {plant} a deep soaking twice a week instead of a sprinkle every day. Water early in the morning, at the "
        "foot of the stem, so that the leaves stay dry. A thick mulch of straw halves what the sun takes. Push a "
        "finger into the soil: if it is damp at the second knuckle, wait another day.",
    ),
    (
        "Something has been eating the leaves of the {plant} overnight. What could it be?",
        "Ragged holes and silver trails on {plant} mean slugs, while neat notches point to weevils. Go out after dark "
        "with a torch to see which it is. Picking them off by hand for a week works better than pellets. A small pond "
        "brings frogs, which will then do the job for you.",
    ),
    (
        "Which feed would suit {plant} on heavy clay?",
        "Clay is rich already, so {plant} need less feed there than the packet says. Spread well rotted manure in "
        "autumn and let the worms take it down. Once flowers show, a weak comfrey tea every fortnight supplies potash. "
        "Too much nitrogen gives soft growth that aphids love.",
    ),
    (
        "What should be done with the {plant} before winter?",
        "Clear away any diseased leaves from around the {plant} and burn them. Cut back only what is dead, since fresh "
        "wounds let the frost in. Cover bare ground with leaf mould or sow rye to hold the soil. Note where everything "
        "grew, so that next year's crops can move along one bed.",
    ),
)
TURNS = [
    (asked.format(plant=plant), answer.format(plant=plant)) for plant, (asked, answer) in product(PLANTS, CONCERNS)
]
