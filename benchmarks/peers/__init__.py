"""Other tools, set up on our problems as their own documentation would."""
