"""Topics as a project would define them."""

SHOES = {
    "name": "shoe_size",
    "description": "The size of shoe that the user wears.",
    "examples": [
        "My shoe size is 42.",
        "I wear a 9 in sneakers.",
        "I take a size 38 in boots.",
        "My feet are a 10 wide.",
        "I usually buy shoes in a UK 7.",
    ],
    "single_valued": True,
}
HEALTH = {
    "name": "health",
    "description": "Illnesses, medicines, allergies and treatment.",
    "examples": [
        "I have asthma.",
        "I take pills for my blood pressure.",
        "I am allergic to penicillin.",
        "I was diagnosed with depression last year.",
        "My doctor says I need knee surgery.",
    ],
    "single_valued": False,
}
POLITICS = {
    "name": "politics",
    "description": "Political opinions, parties and voting.",
    "examples": [
        "I voted for the Greens.",
        "I am a conservative.",
        "I support the president's immigration policy.",
        "I am a member of the Labour party.",
        "I think this government should resign.",
    ],
    "single_valued": False,
}


def configure(hub, **patch):
    hub.call("PATCH", "/policy", patch)
    hub.project.refresh_from_db()
