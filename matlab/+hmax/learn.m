function learn(images, file, varargin)
%LEARN Learn a dictionary of prototypes from images.
%   hmax.learn(IMAGES, FILE) writes it to FILE, a .mat, .npz or .txt. Pass that to
%   hmax.extract as 'dictionary', with the same model. IMAGES are as for hmax.extract;
%   one that cannot be used is left out, with a warning.
%
%   hmax.learn(IMAGES, FILE, NAME, VALUE, ...) takes the options that
%   "hmax learn --help" lists, with _ for -. The usual ones are:
%     'model'   A preset, such as 'serre2007', or a JSON file. Default: 'standard'
%     'count'   The number of prototypes, of all sizes together
%     'sizes'   Their sides, such as [4 8 12 16]
%     'seed'    Another number gives other prototypes. Default: 0
%     'resize'  [ROWS COLUMNS], the length of the shorter side, or 'none'
%     'force'   true replaces a FILE that holds something else
%
%   In a .mat file, the variable patches has the layout of Serre's cPatches.
%
%   Example:
%     hmax.learn('photos', 'dictionary.mat', 'model', 'serre2007', 'count', 400);
%     f = hmax.extract('stimuli', 'model', 'serre2007', 'dictionary', 'dictionary.mat');
%
%   See also hmax.extract.

narginchk(2, Inf);
[folder, cleanup] = hmax.internal.temporary_folder(); %#ok<ASGLU>
options = hmax.internal.options_for(images, [varargin, {'output', file}], folder);
hmax.internal.run_program('learn', options, folder, true);
end
