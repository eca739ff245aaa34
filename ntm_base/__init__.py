"""What both models stand on: messages, files, the checkpoint format and the training loop."""
