"""Is a statement something already known? claims -> compare -> decide, all pure; neighbours -> judge feed them."""
