"""Architectures that physicists use and that Kaon was not tuned on, with random weights."""
