function [features, refused] = extract(images, varargin)
%EXTRACT HMAX features of images, a row for each.
%   F = hmax.extract(IMAGES) runs the model 'standard'. F.c2 is a single matrix of
%   images x features. F.paths and F.labels name its rows, and F.provenance says in
%   JSON how they were made. Videos add F.times.
%
%   IMAGES is one of:
%     a path, or a cell of paths   images, folders, videos, stacks and archives
%     a matrix                     H x W, H x W x N, or H x W x 3 x N
%     a cell of matrices           each H x W or H x W x 3, of any sizes
%   Pass one colour image in a cell, as H x W x 3 could be three grey ones. White is 1
%   for double and single, and the full scale for uint8 and uint16.
%
%   F = hmax.extract(IMAGES, NAME, VALUE, ...) takes the options that
%   "hmax extract --help" lists, with _ for -. The usual ones are:
%     'model'       A preset, such as 'serre2007' or 'mutch2008', or a JSON file
%     'layers'      The stages to keep, such as {'c1', 'c2'}; each is a field of F
%     'resize'      [ROWS COLUMNS], the length of the shorter side, or 'none'
%     'dictionary'  A file of prototypes, or a cell array such as Serre's cPatches
%     'set'         Changes to the model, such as {'s2.response=gaussian'}
%     'range'       The values of black and white, such as [0 255] for such doubles
%     'labels'      A label for each image, or the path of a table
%     'fps'         The frames to take from each second of a video
%     'average'     The seconds of a video whose mean features make one row
%     'output'      A .mat file to keep F in. For paths, the same call then resumes
%                   after an interruption
%
%   An image that cannot be used is an error. With [F, REFUSED] = hmax.extract(...),
%   a file that cannot be used has no row instead, and REFUSED has a row of its path
%   and the cause.
%
%   Example:
%     f = hmax.extract('photos', 'model', 'serre2007', 'resize', [160 160]);
%     similarity = corr(f.c2');
%
%   See also hmax.bands, hmax.learn.

[folder, cleanup] = hmax.internal.temporary_folder(); %#ok<ASGLU>
[options, has_pixels] = hmax.internal.options_for(images, varargin, folder);
if isfield(options, 'dry_run')
  error('hmax:usage', 'hmax: ''dry_run'' is for the command line alone');
elseif ~isfield(options, 'output')
  options.output = fullfile(folder, 'features.mat');
elseif ~ischar(options.output) || isempty(regexpi(options.output, '\.mat$', 'once'))
  error('hmax:usage', 'hmax: ''output'' should be a .mat file');
end
hmax.internal.run_program('extract', options, folder, nargout > 1 && ~has_pixels);

features = load(options.output);
if has_pixels
  features.paths = hmax.internal.plain_names(features.paths, folder);
end
refused = cell(0, 2);
provenance = jsondecode(features.provenance);
for refusal = reshape(provenance.inputs.refused, 1, [])
  refused(end + 1, :) = {refusal.path, refusal.cause}; %#ok<AGROW>
end
end
