"""Every experiment, by its name."""

from tensornli.experiments import questions, thesis

EXPERIMENTS = thesis.EXPERIMENTS | questions.EXPERIMENTS
