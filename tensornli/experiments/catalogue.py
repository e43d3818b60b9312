"""Every experiment, by its name."""

from tensornli.experiments import language, questions, thesis

EXPERIMENTS = thesis.EXPERIMENTS | questions.EXPERIMENTS | language.EXPERIMENTS
