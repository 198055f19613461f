"""What goes on unasked: one worker for the queue, one outbox, and one watcher."""
