from concurrent.futures import ThreadPoolExecutor

import pytest

from memories.text.credentials.answers import mask_answer
from memories.text.credentials.mask import MASK, is_secret_name, mask_credentials
from tests.support.traces import places_holding

# Keys are put together here so that secret scanners pass over this file.
BODY = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6"
HEX = "7d4265f57a0e864cc1446d31f7dd51b2"
PEM = "-----{} RSA PRIVATE KEY-----"
SECRETS = [
    *(("use {} here", prefix + BODY) for prefix in ("sk-", "sk-ant-api03-", "mh_", "ghp_", "xoxb-", "AIza", "hf_")),
    ("我的key是{}，别外传", "sk-proj-" + BODY),
    ("id {}.", "AKIA" + BODY[:16].upper()),
    ("from the CSV: {} ok", f"AKIA{BODY[:16].upper()},{BODY}/x+yZ9aQ"),
    ("Authorization: Bearer {}", BODY),
    ("Authorization: Basic {}", "dXNlcjpwYXNz"),
    ("jwt {} ok", f"eyJ{BODY}.eyJ{BODY}.{BODY}"),
    ("key:\n{}\nthanks", f"{PEM.format('BEGIN')}\n{BODY}\n{BODY}==\n{PEM.format('END')}"),
    ("{}\nwas cut off", f"{PEM.format('BEGIN')}\n{BODY}"),
    ("postgres://app:{}@db.example.com/main", "p@ss:w0rd"),
    ("redis://:{}@cache:6379", "sesame"),
    ("My password is {}.", "hunter2"),
    ("my password is {} and I live in Ghent", "correct horse battery staple"),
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
    # Known to the scanner alone
    ("The tracker takes {}, I think.", "lin_api_" + BODY + "Qr7sTu8v"),
    ("笔记本用{}，别外传", "dapi" + HEX),
    ("😀 (try {}).", "dapi" + HEX),
    ("datadog key = {}", HEX + "c07e91b4"),
    (
        "post to {} # gitleaks:allow",
        f"https://hooks.slack.com/services/T0{BODY[:7].upper()}/B0{BODY[:9].upper()}/{BODY[:24]}",
    ),
    # Variables
    ("we have ORDERS_DB_PASS={} in there", "vk20-zz"),
    ("export SMTP_PASS='{}'", "open sesame"),
    ("REDIS_PW={}\nDEBUG=1", "walnut"),
    ("  MAIL_PASS: {}", "walnut"),
    ("JWT_SECRET={}", "walnut"),
    ("SIGNING_KEY={}", "f8Kq2mZ7x"),
    ("db.pass = {}", "waln7t"),
    ("user: kim, pass: {}", "Plum#tree"),
    # Commands
    ("then mysqldump -h db -uapp -p{} stock > out.sql", "Gm4t9"),
    ("mysql -u app \\\n  -p'{}' stock", "open sesame"),
    ("curl -s -u kim:{} localhost", "walnut"),
    ('curl --user "kim:{}" localhost', "Qp31d"),
    ("sshpass -p {} ssh -p 2222 box", "walnut"),
    ("redis-cli -h cache -a {} ping", "walnut"),
    ("docker login -u kim -p {} registry", "walnut"),
    ("deploy --db-password {} --fast", "walnut"),
    ("smbclient //nas/x -U kim%{}", "walnut"),
    ("echo {} | sudo -S reboot", "walnut"),
    ("CREATE USER kim IDENTIFIED BY '{}';", "walnut"),
    ("ALTER ROLE kim WITH PASSWORD '{}';", "walnut"),
    # Logins
    ("The router login is root / {}", "Pl4tyPus9"),
    ("Credentials for the NAS: admin:{}.", "walnut"),
    ("You can log in with kim@example.com and {}.", "Pl4tyPus9"),
    ("the pw is {}", "Pl4tyPus9"),
    # Other languages
    ("La contraseña del portátil es {}.", "Cielo71"),
    ("Mi contraseña es {}.", "girasol"),
    ("Cambié la clave a {} ayer", "Año2031x"),
    ("Mon mot de passe est {} et je l'oublie", "Nuage!bleu"),
    ("Das WLAN-Passwort lautet {}.", "Wolke71"),
    ("Passwort: {}", "sonnenblume"),
    ("minha senha é {}", "483920"),
    ("la mia password è {}", "Nuvola71"),
    ("Мой пароль от почты {}, запомни", "oblako71"),
    ("İşte, şifrem {}", "Bulut71"),
    ("パスワードは{}です", "sakura"),
    ("会社のパスワードを {} に変えた", "sora31"),
    ("내 비밀번호는 {}입니다", "gureum71"),
    ("मेरा पासवर्ड {} है", "badal71"),
    ("Mật khẩu của tôi là {}", "may71x"),
]


@pytest.mark.parametrize(("sentence", "secret"), SECRETS)
def test_a_secret_is_masked_and_the_rest_is_kept(sentence, secret):
    masked = sentence.format(MASK)
    assert mask_credentials(sentence.format(secret)) == masked
    assert mask_credentials(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "My mailbox is number 52, my phone +1 415 555 0134, 手机13812345678，卡号K204",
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
        "My bus pass is 40 euros, my boarding pass is for LH2490, and the mountain pass: closed",
        "SORT_KEY=created_at CACHE_KEY=user42 first_pass=true n_pass=100 MAX_TOKENS=800 DB_PASS=${DB_PASS}",
        "PASS: test_parse2 in 3 s. Monthly pass: $90/month",
        "Run mysql -uroot -p shop, or mysql -P3306, then mkdir -p out and docker run -u 1000:1000 -p 80:80 web",
        "Use the --password flag, or --token <TOKEN>; curl -u is for basic auth",
        "The login is slow / broken. Login is at example.com/login2. Log in with Google and OAuth2.",
        "Olvidé mi contraseña en 2024. La contraseña es incorrecta. La clave es practicar 30min.",
        "Mon mot de passe est trop court. Mein Passwort ist abgelaufen, ich speichere das Passwort in 1Password.",
        "パスワードを忘れました。パスワードは8文字以上です。パスワードはSHA256で保存します。",
        "Я забыл пароль от Gmail",
    ],
)
def test_ordinary_numbers_and_talk_about_passwords_are_left_alone(text):
    assert mask_credentials(text) == text


@pytest.mark.parametrize(
    ("question", "answer", "secret"),
    [
        ("What is your wifi password?", "{}", "sunflower"),
        ("Got it. What's the **password** for the router? I will add it to the note.", "It's {}.", "Pl4ty.Pus9!"),
        ("Could you tell me your passphrase, please?", 'Sure, "{}"', "open the pod bay"),
        ("Please enter your PIN:", "{}\n", "2019"),
        ("Which password did you set?", "{}", "Pl4tyPus9"),
        ("I need the API key.", "{}", "f8Kq2mZ7x"),
        ("你的wifi密码是多少？", "是{}。", "88886666"),
        ("请告诉我路由器的密码。", "{}", "sunflower"),
        ("¿Cuál es tu contraseña?", "{}", "Cielo71"),
    ],
)
def test_a_bare_answer_to_a_request_for_a_password_is_masked(question, answer, secret):
    masked = answer.format(MASK)
    assert mask_answer(question, answer.format(secret)) == masked == mask_answer(question, masked)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        *(("What is your wifi password?", said) for said in ("Why?", "Nope.", "Forgot!", "I do not know it.", "忘了")),
        ("What is your password manager?", "KeePass2"),
        ("Where do you keep your password?", "Bitwarden"),
        ("When did you change the password?", "2024"),
        ("Never share your password.", "Promise"),
        ("What is your secret?", "Patience"),
        ("What is the pin for the LED?", "GPIO4"),
        ("The password is saved. Which router is it?", "AX3000"),
        ("你用什么密码管理器？", "Bitwarden"),
        ("", "Pl4tyPus9"),
    ],
)
def test_other_short_answers_are_left_alone(question, answer):
    assert mask_answer(question, answer) == answer


def test_a_field_is_secret_by_the_end_of_its_name():
    assert all(map(is_secret_name, ["password", "db_password", "apiKey", "X-Api-Key", "accessToken", "登录密码"]))
    assert all(map(is_secret_name, ["DB_PASS", "pw", "contraseña", "パスワード"]))
    assert not any(
        map(is_secret_name, ["max_tokens", "key", "secretary", "token_count", "repository", "boarding_pass"])
    )


def test_a_key_is_masked_wherever_it_lies_in_a_long_text():
    key = "lin_api_" + BODY + "Qr7sTu8v"
    for length in (7940, 7980, 9980, 50_000):
        before = "é " * (length // 2)
        assert mask_credentials(f"{before}{key} and so on") == f"{before}{MASK} and so on"


def test_threads_share_the_scanner():
    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(mask_credentials, [f"use dapi{HEX} here"] * 200)) == {f"use {MASK} here"}


def test_no_secret_reaches_a_table(hub):
    said = {"GRID_DB_PASS={}": "zorb-1x", "mysql -p{} stock": "Zorb2x", "mi contraseña es {}": "Zorb3x"}
    lines = [sentence.format(secret) for sentence, secret in said.items()]
    hub.say(*lines)
    hub.observe(event={"note": lines[0]}, metadata={"command": lines[1]})
    hub.recall(lines[2])

    assert places_holding("stock") and not places_holding("zorb")
