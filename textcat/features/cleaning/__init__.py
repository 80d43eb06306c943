"""From a text as it comes, with markup or as a raw e-mail, to the words that a person wrote."""
