# The hotheap command.
