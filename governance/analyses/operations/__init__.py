"""Limits as operations state them: the alerts of each day, and the best of them."""
