% Saves evaluateObjectDetection's answers for the synthetic cases, for the tests to compare.
%
% Run it in MATLAB R2024b or later, with the Computer Vision Toolbox. Then run
%     pytest parity_tests/reference/test_matlab_object_detection.py
% This script has not been run: the authors have no MATLAB.

root = fileparts(fileparts(mfilename("fullpath")));
saved = struct("produced_by", "MATLAB " + version, "cases", struct(), "errors", struct());
for file = dir(fullfile(root, "fixtures", "matlab-metrics", "*.json"))'
    [~, name] = fileparts(file.name);
    testCase = jsondecode(fileread(fullfile(file.folder, file.name)));
    if testCase.kind ~= "object_detection"
        continue
    end
    try
        saved.cases.(name) = answers(testCase);
    catch failure  % MATLAB refuses some inputs, such as those without any object
        saved.errors.(name) = failure.message;
        warning("%s: %s", name, failure.message);
    end
end
writelines(jsonencode(saved), fullfile(root, "fixtures", "expected", "matlab-object-detection.json"));

function answer = answers(testCase)
    count = numel(testCase.images);
    detections = cell(count, 3);
    objects = cell(count, 2);
    labels = @(names) categorical(reshape(string(names), [], 1), string(testCase.classes));
    boxes = @(values) reshape(values, [], 4);
    if isfield(testCase, "single")
        boxes = @(values) single(reshape(values, [], 4));
    end
    for row = 1:count
        one = testCase.images(row);
        detections(row, :) = {boxes(one.det_boxes), scores(one.det_scores), labels(one.det_labels)};
        objects(row, :) = {boxes(one.gt_boxes), labels(one.gt_labels)};
    end
    results = table(detections(:, 1), detections(:, 2), detections(:, 3));
    truth = table(objects(:, 1), objects(:, 2));
    metrics = evaluateObjectDetection(results, truth, testCase.thresholds', ...
        AdditionalMetrics="LAMR", Verbose=false);

    for key = ["AP", "LAMR", "Precision", "Recall", "MR", "FPPI"]
        answer.(key) = flat(metrics.ClassMetrics.(key));
    end
    matrices = metrics.ConfusionMatrix;
    if istable(matrices)
        matrices = table2array(matrices);
    end
    answer.ConfusionMatrix = flat(matrices);
end

function values = scores(values)
    % The files spell NaN and infinity as text.
    if iscell(values)
        isText = cellfun(@ischar, values);
        values(isText) = num2cell(str2double(values(isText)));
        values = cell2mat(values);
    end
    values = reshape(values, [], 1);
end

function row = flat(value)
    % Cell by cell, page by page, and row by row, which is NumPy's order.
    if iscell(value)
        parts = cellfun(@flat, value(:)', UniformOutput=false);
        row = [parts{:}];
    else
        row = reshape(permute(double(value), [2 1 3]), 1, []);
    end
end
