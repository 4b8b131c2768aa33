function [options, has_pixels] = options_for(images, pairs, folder)
% The struct that the program's --config takes. What is in memory goes into files in FOLDER.
pairs = cellfun(@as_text, pairs, 'UniformOutput', false);
names = pairs(1:2:end);
if mod(numel(pairs), 2) ~= 0 || ~iscellstr(names) || ~all(cellfun(@isvarname, names))
  error('hmax:usage', 'hmax: options are pairs of a name, such as ''label_column'', and a value');
end
options = struct();
for k = 1:2:numel(pairs)
  [name, value] = pairs{k:k + 1};
  if ischar(value)
    value = from_home(value);
  end
  options.(lower(name)) = value;
end
is = @(name, test) isfield(options, name) && test(options.(name));

if is('resize', @(sides) isnumeric(sides) && numel(sides) == 2)
  options.resize = sprintf('%gx%g', options.resize(2), options.resize(1));
end
if is('dictionary', @(patches) ~ischar(patches) && ~iscellstr(patches))
  patches = [{}, options.dictionary];  % A cell, also of one matrix.
  options.dictionary = saved(fullfile(folder, 'dictionary.mat'), 'cPatches', patches);
end
images = from_home(as_text(images));
if is('labels', @(labels) ~ischar(labels))
  options.labels = saved_labels(fullfile(folder, 'labels.csv'), options.labels, images);
end

has_pixels = ~isempty(images) && ~ischar(images) && ~iscellstr(images);
if has_pixels
  % Three planes may be one colour image, which the program then asks about.
  if ~iscell(images) && ~isfield(options, 'axes') && ~(ndims(images) == 3 && size(images, 3) == 3)
    orders = {'HW', 'HWN', 'HWCN'};
    options.axes = orders{min(ndims(images), 4) - 1};
  end
  options.inputs = saved(fullfile(folder, 'images.mat'), 'images', images);
elseif ~isempty(images)
  options.inputs = cellstr(images);
end
end

function value = as_text(value)
% Strings become characters, and a cell array a column.
if isa(value, 'categorical') || (isstring(value) && ~isscalar(value))
  value = cellstr(value);
elseif isstring(value)
  value = char(value);
end
if iscell(value)
  value = cellfun(@as_text, value(:), 'UniformOutput', false);
end
end

function value = from_home(value)
% As elsewhere in MATLAB, a path may start with ~/.
if iscell(value)
  value = cellfun(@from_home, value, 'UniformOutput', false);
elseif ischar(value) && strncmp(value, '~/', 2) && ~ispc()
  value = [getenv('HOME'), value(2:end)];
end
end

function file = saved(file, name, value)
contents.(name) = value;
facts = whos('value');
versions = {'-v6', '-v7.3'};  % The first is quick, and holds up to 2 GB.
save(file, versions{1 + (facts.bytes > 2e9)}, '-struct', 'contents');
end

function file = saved_labels(file, labels, images)
% A table, which names the files if there is a label for each, and else goes by position.
if ~iscell(labels)
  labels = num2cell(labels(:));
end
labels = cellfun(@(label) num2str(label, 15), labels, 'UniformOutput', false);
labels(cellfun(@isempty, labels)) = {'NA'};
columns = [{'label'}; labels];
line = '"%s"\n';
if iscellstr(images) && numel(images) == numel(labels) && all(cellfun(@isfile, images))
  columns = [[{'file'}; images], columns];
  line = ['"%s",', line];
end
cells = strrep(columns', '"', '""');
hmax.internal.write_text(file, sprintf(line, cells{:}));
end
