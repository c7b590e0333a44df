"""The first day: weak labels from a few words, and the posts that are worth a true label."""
