"""How languages other than English and Chinese announce a password. Each entry is a regular expression."""

NAMES = (
    # Latin script, with the endings that a name may take
    *("contrase[ñn]a", "contrasenya", "clave de acceso", "mot de passe", "mdp", "passwort", "kennwort", "senha"),
    *("palavra-passe", "parola d'(?:ordine|accesso)", "wachtwoord", "lösenord(?:et)?", "passord(?:et)?"),
    *("adgangskoden?", "kodeord(?:et)?", r"salasana\w{0,3}", "has[łl]o", "heslo", r"jelsz(?:ó|av\w{1,3})", "lozinka"),
    *(r"[şs]ifre\w{0,4}", "parolam", "m[ậa]t kh[ẩa]u", r"kata (?:sandi|laluan)\w{0,3}"),
    # Other scripts
    *("парол[ья]", "κωδικός πρόσβασης", "パスワード", "パスコード", "暗証番号", "비밀번호", "비번", "패스워드"),
    *("รหัสผ่าน", "पासवर्ड", "পাসওয়ার্ড", "كلمة (?:المرور|السر)", "رمز عبور", "סיסמה"),
)
# These also mean "key" or "word", so what follows must look like a password.
AMBIGUOUS_NAMES = ("clave", "parola", "password", "κωδικός", "암호")
# "Is", "was" and "reads".
COPULAS = (
    *("es", "era", "és", "est", "c'est", "était", "ist", "war", "lautet", "é", "è", "este", "is", "är", "er", "on"),
    *("to", "je", "là", "adalah", "ialah", "это", "είναι", "هي", "היא"),
)
# As in "I changed it to".
CHANGED_TO = ("a", "por", "en", "par", "auf", "zu", "para", "in", "naar", "till", "til", "na")
# The beginnings of words that describe a password rather than give it.
REMARKS = (
    *("incorre", "corre", "inv[aá]lid", "v[aá]lid", "segur", "insegur", "d[eé]bil", "fuerte", "fort", "frac", "corta"),
    *("curta", "larga", "long", "lung", "f[aá]cil", "dif+[ií]cil", "secret", "obliga", "obrigat", "neces", "nécess"),
    *("import", "diferen", "différen", "nueva", "nova", "err", "sbagli", "scadut", "debole", "sicur", "faible"),
    *("court", "expir", "oubli", "perdu", "bloqu", "requis", "simple", "sécuri", "falsch", "richtig", "sicher"),
    *("unsicher", "schwach", "stark", "abgelaufen", "ungültig", "gültig", "geheim", "erforderlich", "wichtig"),
    *("gespe", "vergessen", "verlopen", "onjuist", "verkeerd", "veilig", "verplicht", "väärin", "salah"),
    *("tempora", "provis", "privad", "personal", "opcional", "compl", "kompli", "einfach"),
)
