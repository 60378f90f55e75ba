"""Seeded small talk in both languages, and a caller light enough not to be what is measured."""

import http.client
import json
import time

PEOPLE = ("Ines", "Tomas", "the landlord", "our neighbour", "the new manager", "my aunt", "the coach", "a customer")
DEEDS = ("repaired", "sold", "borrowed", "painted", "lost", "photographed", "ordered", "returned", "measured")
THINGS = ("bicycle", "kiln", "telescope", "garden gate", "violin", "canoe", "bookshelf", "tent", "printer", "quilt")
PLACES = ("the harbour", "the library", "the night market", "the station", "the old mill", "the clinic", "the school")
ASIDES = (
    "It took most of the afternoon, and nobody had thought to bring lunch.",
    "The whole thing cost far less than anyone had expected.",
    "There was a long argument about it afterwards.",
    "It rained the entire time, so the photos came out badly.",
    "",
)
CHINESE = (
    ("小林", "房东", "邻居", "新来的经理", "教练"),
    ("在码头", "在图书馆", "在夜市", "在车站", "在学校门口"),
    ("修好了", "卖掉了", "借走了", "弄丢了", "订购了"),
    ("那辆自行车", "一台望远镜", "那把小提琴", "一顶帐篷", "旧书架"),
    ("，花了整整一个下午。", "，比想象中便宜得多。", "，后来大家为这件事争了很久。"),
)
STANDING_SHARE = 0.1
CHINESE_SHARE = 0.3


def line(dice):
    person, deed, thing, place, aside = map(dice.choice, (PEOPLE, DEEDS, THINGS, PLACES, ASIDES))
    if dice.random() < STANDING_SHARE:
        return dice.choice((f"I own a {thing}.", f"I love going to {place}.", f"I work near {place}."))
    if dice.random() < CHINESE_SHARE:
        return "".join(map(dice.choice, CHINESE))
    return f"On day {dice.randrange(1, 999)} {person} {deed} the {thing} at {place}. {aside}".strip()


def conversation(dice, length):
    return [{"role": ("user", "assistant")[turn % 2], "content": line(dice)} for turn in range(length)]


def question(dice):
    return f"Who {dice.choice(DEEDS)} the {dice.choice(THINGS)} at {dice.choice(PLACES)} on day {dice.randrange(999)}?"


class Caller:
    def __init__(self, port, key):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self.headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}

    def post(self, path, body):
        self.connection.request("POST", path, json.dumps(body).encode(), self.headers)
        response = self.connection.getresponse()
        content = response.read()
        assert response.status < 300, (response.status, content)
        return json.loads(content)

    def wait_for_the_log(self):
        """A recall is logged after its reply. The next request on the connection would be charged for that."""
        self.connection.request("GET", "/healthz")
        self.connection.getresponse().read()

    def timed(self, path, body):
        """Milliseconds."""
        start = time.perf_counter()
        self.post(path, body)
        return (time.perf_counter() - start) * 1000
