"""Writes the default syllogisms of reasoning-gym as a file for `tensornli audit`.

python launch/reasoning_gym_syllogisms.py > syllogisms.jsonl
"""

import json

import reasoning_gym

for item in reasoning_gym.create_dataset("syllogism", seed=0):
    parts = item["metadata"]
    premise, hypothesis = f"{parts['premise1']}. {parts['premise2']}.", f"{parts['conclusion']}."
    print(json.dumps({"premise": premise, "hypothesis": hypothesis, "label": item["answer"]}))
