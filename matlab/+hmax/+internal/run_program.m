function run_program(command, options, folder, may_refuse)
% Its warnings become MATLAB's. So do its errors, and refused images unless MAY_REFUSE.
config = fullfile(folder, 'options.json');
messages = fullfile(folder, 'messages.txt');
hmax.internal.write_text(config, jsonencode(options));

% A shell leaves a variable's value alone, so no path needs quoting.
variables = {'HMAX_PROGRAM', program(); 'HMAX_CONFIG', config; 'HMAX_MESSAGES', messages
             'HMAX_CALLER', 'matlab'};
cleanup = onCleanup(@() cellfun(@(name) setenv(name, ''), variables(:, 1))); %#ok<NASGU>
cellfun(@setenv, variables(:, 1), variables(:, 2));
if ispc()  % cmd would drop a quote at the start.
  [status, ~] = system(['cd . && "%HMAX_PROGRAM%" ', command, ...
                        ' -q --config "%HMAX_CONFIG%" 2>"%HMAX_MESSAGES%"']);
else  % MATLAB's own libraries are older than those that hmax needs.
  [status, ~] = system(['/bin/sh -c ''unset LD_LIBRARY_PATH LD_PRELOAD; exec </dev/null ', ...
                        '2>"$HMAX_MESSAGES"; exec "$HMAX_PROGRAM" ', command, ...
                        ' -q --config "$HMAX_CONFIG"''']);
end

said = regexp(read_text(messages), '(^|\n)hmax: ', 'split');
said = strtrim(hmax.internal.plain_names(said, folder));
is_warning = strncmp(said, 'warning: ', 9);
is_refusal = strncmp(said, 'warning: refused ', 17);
has_failed = status ~= 0 && ~(status == 3 && may_refuse);
for line = said(is_warning & ~(is_refusal & has_failed))
  warning('hmax:warning', 'hmax: %s', line{1}(10:end));
end
if has_failed
  is_cause = (~is_warning | (is_refusal & status == 3)) & ~strcmp(said, '');
  causes = regexprep(said(is_cause), '^(error|warning): ', '');
  fail(status, strjoin(causes, sprintf('\n')));
end
end

function fail(status, cause)
switch status
  case 1
    error('hmax:failed', 'hmax: %s', cause);
  case 2
    error('hmax:usage', 'hmax: %s', cause);
  case 3
    error('hmax:refused', 'hmax: %s', cause);
  case {126, 127, 9009}
    error('hmax:program', ['hmax: the program cannot be started; name it with ', ...
                           'setenv(''HMAX'', PATH). %s'], cause);
  otherwise
    error('hmax:failed', 'hmax: the program was stopped, with status %d. %s', status, cause);
end
end

function file = program()
% By the variable HMAX; or beside this package, installed or in a clone; or on the path.
file = getenv('HMAX');
if isempty(file)
  above = fileparts(fileparts(fileparts(fileparts(mfilename('fullpath')))));
  installed = fullfile(fileparts(fileparts(above)), 'bin', 'hmax');
  places = {installed, [installed, '.exe'], fullfile(above, 'build', 'hmax')};
  places = [places(cellfun(@isfile, places)), {'hmax'}];
  file = places{1};
end
end

function text = read_text(file)
text = '';
id = fopen(file, 'r');
if id >= 0
  bytes = fread(id, Inf, '*uint8');
  fclose(id);
  text = native2unicode([bytes', uint8(10)], 'UTF-8');
end
end
