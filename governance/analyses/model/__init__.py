"""What each model was taken to be, and the scores of its members and stages."""
