"""What instructors and assistants see."""
