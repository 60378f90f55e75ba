import pytest

from memories.language.credentials import MASK, is_secret_name, mask_credentials

# Keys are put together here so that secret scanners pass over this file.
BODY = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6"
PEM = "-----{} RSA PRIVATE KEY-----"
SECRETS = [
    *(("use {} here", prefix + BODY) for prefix in ("sk-", "sk-ant-api03-", "mh_", "ghp_", "xoxb-", "AIza", "hf_")),
    ("我的key是{}，别外传", "sk-proj-" + BODY),
    ("id {}.", "AKIA" + BODY[:16].upper()),
    ("Authorization: Bearer {}", BODY),
    ("Authorization: Basic {}", "dXNlcjpwYXNz"),
    ("jwt {} ok", f"eyJ{BODY}.eyJ{BODY}.{BODY}"),
    ("key:\n{}\nthanks", f"{PEM.format('BEGIN')}\n{BODY}\n{BODY}==\n{PEM.format('END')}"),
    ("{}\nwas cut off", f"{PEM.format('BEGIN')}\n{BODY}"),
    ("postgres://app:{}@db.example.com/main", "p@ss:w0rd"),
    ("redis://:{}@cache:6379", "sesame"),
    ("My password is {}.", "hunter2"),
    ("my password is {} and I live in Porto", "correct horse battery staple"),
    ("The password for the router is {}", "Tr0ub4dor&3"),
    ("I changed my password to {}", "n3wSecret"),
    ('{{"password": "{}", "user": "ann"}}', "open sesame"),
    ("DB_PASSWORD={} DEBUG=1", "swordfish"),
    ("AWS_SECRET_ACCESS_KEY={}", BODY + "/x+y"),
    ("my api key is {}", BODY),
    ("我的密码是{}，别告诉别人", "abc12345"),
    ("My PIN is {}.", "4471"),
    ("wifi密码：{}", "sunshine"),
    ("银行卡密码{}", "886421"),
    ("口令是{}。", "芝麻开门"),
    ("card {}, thanks", "4111 1111 1111 1111"),
    ("card {} 123", "4111 1111 1111 1111"),
    ("卡号{}。", "6212345678901265"),
    ("Amex {}", "3782-822463-10005"),
]


@pytest.mark.parametrize(("sentence", "secret"), SECRETS)
def test_a_secret_is_masked_and_the_rest_is_kept(sentence, secret):
    masked = sentence.format(MASK)
    assert mask_credentials(sentence.format(secret)) == masked
    assert mask_credentials(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "My locker is number 52, my phone +1 415 555 0134, 手机13812345678，卡号K204",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, id 550e8400-e29b-41d4-a716-446655440000",
        "order 4111111111111112 at 1700000000000, 身份证620102199003074518",
        "I forgot my password and the password reset is broken",
        "My password is too weak. The password was changed.",
        "我忘了密码，密码是什么？密码是不是过期了",
        "The secret is patience; a token is 4 characters; max_tokens=800",
        "task-management-and-planning-tools use sk-learn-style-estimators",
        "the bearer responsible, see https://example.com:8080/a@b",
        "password: str",
        "The password is generated daily, and a password is 12 characters. My pin is shiny.",
        "密码为6位数字，密码是保护账户的第一道防线",
        "passwords2024.txt",
    ],
)
def test_ordinary_numbers_and_talk_about_passwords_are_left_alone(text):
    assert mask_credentials(text) == text


def test_a_field_is_secret_by_the_end_of_its_name():
    assert all(map(is_secret_name, ["password", "db_password", "apiKey", "X-Api-Key", "accessToken", "登录密码"]))
    assert not any(map(is_secret_name, ["max_tokens", "key", "secretary", "token_count", "repository"]))
