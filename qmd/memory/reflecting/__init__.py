"""The triggers of `memory reflect`, which are reasons to speak up, and the level at which to do so.

Triggers go by what was recorded of an event: its type, entities, mood, importance and time. An event's words are never
interpreted; they are cited, for the agent to judge.
"""
