// Finds misspelt fields in a predicate. The hub cannot refuse them, because in JSON Logic a missing field is null.

const LABEL_FIELDS = ["", "origin", "label", "semver", "metadata"];
/** In these operators the second argument reads an item of a list, and not the label. */
const LOOPS = ["map", "filter", "reduce", "all", "some", "none"];

function pathsIn(rule: unknown): unknown[] {
  if (Array.isArray(rule)) return rule.flatMap(pathsIn);
  return Object.entries(rule && typeof rule === "object" ? rule : {}).flatMap(([operator, given]) => {
    const values: unknown[] = [given].flat();
    if (LOOPS.includes(operator)) return pathsIn(values.toSpliced(1, 1));
    const read = { var: values.slice(0, 1), missing: values.flat(), missing_some: values.slice(1).flat() }[operator];
    return [...(Array.isArray(read) ? read : []), ...pathsIn(values)];
  });
}

/** The fields that this text reads and that no label has. There are none while it is not JSON. */
export function unknownFields(written: string): string[] {
  try {
    const paths = pathsIn(JSON.parse(written)).filter((path) => typeof path === "string");
    return [...new Set(paths.filter((path) => !LABEL_FIELDS.includes(path.split(".")[0]!)))];
  } catch {
    return [];
  }
}
