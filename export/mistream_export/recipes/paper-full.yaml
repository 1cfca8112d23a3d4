# The papers' systems with humor trained as published: 25 epochs over every utterance.
kind: paper
name: paper-full
