set _rocmenv_binary = '@ROCMENV@';
set _rocmenv_dispatch = '$_rocmenv_binary:q tcsh-dispatch $$ -- $_rocmenv_words:q';
set _rocmenv_before = 'set _rocmenv_words = (';
set _rocmenv_between = '); eval "`$_rocmenv_dispatch`"; $_rocmenv_program:q';
alias rocmenv 'eval $_rocmenv_before:q \!*:q $_rocmenv_between:q \!*:q';
complete rocmenv 'p@*@`$_rocmenv_binary:q complete --line`@';
