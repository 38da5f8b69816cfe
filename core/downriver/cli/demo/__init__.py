"""A sample shop that breaks. It only plays the pipeline: Downriver works out the rest."""
