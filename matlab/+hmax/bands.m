function maps = bands(features, layer)
%BANDS A layer of HMAX features as maps, one for each scale.
%   B = hmax.bands(F, LAYER) gives a cell for each band, finest first, of
%   height x width x depth x images. F comes from hmax.extract, or from loading a .mat
%   file of features. LAYER is the name of one of its layers.
%
%   Example:
%     f = hmax.extract('photo.jpg', 'layers', {'c1', 'c2'});
%     b = hmax.bands(f, 'c1');
%     imagesc(b{1}(:, :, 2));  % The finest band, at the second orientation
%
%   See also hmax.extract.

provenance = jsondecode(features.provenance);
names = {provenance.layers.name};
if ~any(strcmp(names, layer))
  error('hmax:usage', 'hmax: there is no layer %s among %s; ''layers'' chooses them', ...
        layer, strjoin(names, ', '));
end
shapes = provenance.layers(strcmp(names, layer)).bands;  % Depth, height and width.
values = features.(layer);
maps = mat2cell(values, size(values, 1), prod(shapes, 2));
for b = 1:numel(maps)
  maps{b} = permute(reshape(maps{b}, [size(values, 1), shapes(b, [3 2 1])]), [3 2 4 1]);
end
end
