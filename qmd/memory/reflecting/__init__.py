"""What `memory reflect` finds: one module for each trigger, over the events that `events` reads."""
