"""Every experiment, by its name."""

from tensornli.experiments import encoders, language, questions, thesis

EXPERIMENTS = thesis.EXPERIMENTS | questions.EXPERIMENTS | language.EXPERIMENTS | encoders.EXPERIMENTS
