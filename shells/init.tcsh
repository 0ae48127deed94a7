set _rocmenv_binary = '@ROCMENV@';
alias rocmenv 'set _rocmenv_words = (\!*); eval "`$_rocmenv_binary:q tcsh-dispatch -- $_rocmenv_words:q`"';
complete rocmenv 'p@*@`rocmenv complete --line`@';
