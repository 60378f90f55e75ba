def test_the_memory_that_answers_comes_first(hub):
    hub.observe(event={"note": "The ferry to Orkney leaves at nine"})
    hub.observe(event={"note": "Tomatoes need staking in June"})
    assert "ferry" in hub.recall("When does the boat go?", explain=True)[0]["text"]
