"""A trained system: front end, features, model and graph, in one movable folder."""
