function texts = plain_names(texts, folder)
% Names what options_for has put in FOLDER as the caller knows it, and counts images from 1.
inside = [regexprep(regexptranslate('escape', folder), '(\\\\|/)', '[\\\\/]'), '[\\/]'];
for t = 1:numel(texts)
  [numbers, rest] = regexp(texts{t}, [inside, 'images\.mat#(\d+)'], 'tokens', 'split');
  names = cellfun(@(n) sprintf('image %d', str2double(n{1}) + 1), numbers, 'UniformOutput', false);
  parts = [rest; names, {''}];
  gone = {[inside, 'options\.json: '], ['; (see )?', inside, '\S+\.tsv( lists the causes)?']};
  texts{t} = regexprep(regexprep([parts{:}], gone, ''), [inside, '(\w+)\.\w+'], '$1');
end
end
