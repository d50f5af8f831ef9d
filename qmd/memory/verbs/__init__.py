"""The verbs. `qmd.memory` imports every file here, so a new one needs no other edit."""
