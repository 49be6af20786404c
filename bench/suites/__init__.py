"""One module for each suite; `runner` says what it holds."""
