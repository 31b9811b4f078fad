#compdef pgahead
# The script for bash also registers itself with zsh, from the second completion on.
source "${${(%):-%x}:A:h}/../../bash-completion/completions/pgahead"
