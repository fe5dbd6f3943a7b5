/** Wraps each expression of a module in a call that logs it, and describes it as a site. */

const KINDS = {
  Identifier: "read",
  MemberExpression: "read",
  ChainExpression: "read",
  Literal: "literal",
  CallExpression: "call",
  NewExpression: "call",
  ArrayExpression: "container",
  ObjectExpression: "container",
  AssignmentExpression: "operation",
  BinaryExpression: "operation",
  ConditionalExpression: "operation",
  LogicalExpression: "operation",
  TemplateLiteral: "operation",
  UnaryExpression: "operation",
  UpdateExpression: "operation",
};
const NOT_COMPUTED = /^(Import|ExportAll|ExportSpecifier|MetaProperty|Tagged|.*Pattern$)/;
const NAMES = ["id", "label", "params", "param", "source", "attributes", "superClass"];
const SWAPPABLE_FUNCTION = /^Math\.(min|max|round|floor|ceil|trunc)$/;
const EXITS = /^(Return|Break|Continue|Throw)Statement$/;

/** The variable or member that an expression reads or writes. */
function nameOf(node) {
  if (node?.type === "ChainExpression") return nameOf(node.expression);
  if (node?.type === "Literal") return typeof node.value === "string" ? node.value : "";
  if (node?.type !== "MemberExpression") return node?.name ?? "";
  const named = !node.computed || node.property.type === "Literal";
  return (named && nameOf(node.property)) || nameOf(node.object);
}

/** Whether reading it once more has no effect. */
function isPlain(node) {
  if (node.type === "MemberExpression") return isPlain(node.object) && isPlain(node.property);
  return /Identifier$|^Literal$|^ThisExpression$/.test(node.type);
}

function exits(node) {
  return EXITS.test((node.type === "BlockStatement" ? node.body.at(-1) : node)?.type);
}

/**
 * `placeOf` gives the file and line of a position. Sites are numbered from `firstId`.
 * `recording` in `../recording.py` describes `skipped`.
 */
function rewrite(source, tree, firstId, placeOf, skipped) {
  const sites = [];
  const pieces = [];
  let copied = 0;
  let scope = { function: "", guard: null, definition: "" };
  const edits = [];
  const insert = (at, text) => edits.push({ at, text });
  const textOf = (node) => source.slice(node.start, node.end);

  function site(node, kind, parent, facts) {
    const id = firstId + sites.length;
    // Formatters put an operator on the line of the operand that comes before it.
    const end = /^(Binary|Logical)/.test(node.type) && node.left.loc.end;
    const place = placeOf(end || (node.callee?.property ?? node).loc.start);
    const text = textOf(node).slice(0, 400).replace(/\s+/g, " ").slice(0, 200);
    const operator = node.operator ?? nameOf(node.callee);
    sites.push({ id, parent, kind, text, operator, ...place, ...scope, ...facts });
    return id;
  }

  function visit(node, parent, target = "", test = false) {
    if (!node || NOT_COMPUTED.test(node.type)) return;
    const kind = KINDS[node.type];
    if (!kind) return children(node, parent, target);
    const changed = node.type === "UpdateExpression" ? node.argument : node.left;
    const changes = /^(Assignment|Update)/.test(node.type);
    if (changes && node.operator === "=") {
      members(changed, parent);
      return visit(node.right, parent, nameOf(changed), test);
    }
    const constant = skipped.get(target) ?? skipped.get(nameOf(node.callee));
    if (constant !== undefined && kind !== "literal") {
      const text = ` ${JSON.stringify(constant)} `;
      return edits.push({ at: node.start, text, replaces: node.end - node.start });
    }
    const name = kind === "read" ? nameOf(node) : "";
    const id = site(node, kind, parent, { name, test, target: changes ? nameOf(changed) : target });
    if (kind === "call" && node.unused) sites.at(-1).unused = true;
    let before = kind === "call" ? `_twinstepCall(${id}),` : "";
    if (changes && isPlain(changed)) {
      const read = site(changed, "read", id, { name: nameOf(changed) });
      before = `_twinstepValue(${read},${textOf(changed)}),`;
    }
    insert(node.start, ` _twinstepValue(${id},(${before}`);
    if (changes) visit(node.right, id);
    else children(node, id, target);
    // Where nothing uses the old value that `x++` gives, the new one is logged.
    const logsNew = node.type === "UpdateExpression" && node.unused && isPlain(changed);
    // If the site is altered, the value that the log gives back is stored.
    const stores = changes && isPlain(changed) && (logsNew || node.right);
    const store = stores ? `,(_twinstep)=>${textOf(changed)}=_twinstep` : "";
    insert(node.end, `${logsNew ? `,${textOf(changed)}` : ""})${store})`);
  }

  /** Visit the value of a top-level name, and let the tracer compute and store it again. */
  function definition(value, name, target) {
    if (!value || /Function|Class|Assignment/.test(value.type) || /\bawait\b/.test(textOf(value))) {
      return visit(value, null, name);
    }
    const outer = scope;
    scope = { ...scope, definition: name };
    insert(value.start, ` _twinstepDefine(${JSON.stringify(name)},()=>(`);
    visit(value, null, name);
    insert(value.end, `),(_twinstep)=>${target}=_twinstep)`);
    scope = outer;
  }

  function topLevel(statement) {
    const declared = statement.declaration ?? statement;
    const { operator, left, right } = statement.expression ?? {};
    if (/^(const|let|var)$/.test(declared.kind) && declared.declarations.every((d) => d.id.name)) {
      if (declared.kind === "const") edits.push({ at: declared.start, text: "let", replaces: 5 });
      for (const { id, init } of declared.declarations) definition(init, id.name, id.name);
    } else if (operator === "=" && isPlain(left) && nameOf(left) !== "exports") {
      definition(right, nameOf(left), textOf(left));
    } else {
      visit(statement, null);
    }
  }

  function callee(node, call) {
    if (!SWAPPABLE_FUNCTION.test(textOf(node))) return members(node, call);
    const id = site(node, "function", call, { operator: nameOf(node) });
    insert(node.start, ` _twinstepFunction(${id},`);
    insert(node.end, ")");
  }

  /** Visit an expression that decides whether the code after it runs. */
  function guard(node, parent, isBoolean = true) {
    const id = firstId + sites.length;
    visit(node, parent, "", isBoolean);
    if (firstId + sites.length > id) scope = { ...scope, guard: id };
  }

  /** Visit the parts of a callee or a target, which must stay whole to keep its meaning. */
  function members(node, parent) {
    if (node.type === "MemberExpression") children(node, parent);
    else if (!/^(Identifier|Chain)|Pattern$/.test(node.type)) visit(node, parent);
  }

  /** Visit what an optional chain computes. Wrapping a link would stop `?.` from skipping the rest. */
  function chain(node, parent) {
    if (node.object ?? node.callee) chain(node.object ?? node.callee, parent);
    else if (node.type !== "Identifier") visit(node, parent);
    if (node.computed) visit(node.property, parent);
    for (const argument of node.arguments ?? []) visit(argument, parent);
  }

  function children(node, parent, target = "") {
    const outer = scope;
    switch (node.type) {
      case "FunctionDeclaration":
      case "FunctionExpression":
      case "ArrowFunctionExpression":
        scope = { function: node.id?.name ?? (target || scope.function), guard: null };
        for (const { left, right } of node.params) visit(right, null, nameOf(left));
        visit(node.body, null, "return");
        break;
      case "Program":
        for (const statement of node.body) topLevel(statement);
        break;
      case "BlockStatement":
        for (const statement of node.body) {
          const id = firstId + sites.length;
          visit(statement, null);
          const leaves = statement.type === "IfStatement" && exits(statement.consequent);
          if (leaves && firstId + sites.length > id) scope = { ...scope, guard: id };
        }
        break;
      case "IfStatement":
      case "ConditionalExpression":
      case "WhileStatement":
      case "ForStatement":
        if (node.update) node.update.unused = true;
        visit(node.init, parent);
        guard(node.test, parent);
        for (const part of ["update", "body", "consequent", "alternate"]) visit(node[part], parent);
        break;
      case "ForInStatement":
      case "ForOfStatement":
      case "SwitchStatement":
        guard(node.right ?? node.discriminant, parent, false);
        for (const part of node.cases ?? [node.body]) visit(part, parent);
        break;
      case "LogicalExpression":
        guard(node.left, parent, node.operator !== "??");
        visit(node.right, parent);
        break;
      case "ExpressionStatement":
        node.expression.unused = true;
        // A call such as `hand.push(x)` counts as writing `hand`.
        if (!node.directive) visit(node.expression, null, nameOf(node.expression.callee?.object));
        break;
      case "ReturnStatement":
        visit(node.argument, null, "return");
        break;
      case "VariableDeclarator":
        visit(node.init, null, nameOf(node.id));
        break;
      case "Property":
      case "PropertyDefinition":
      case "MethodDefinition":
        if (node.shorthand) insert(node.start, `${textOf(node.key)}:`);
        if (node.static && !node.computed && node.key.name) {
          definition(node.value, node.key.name, `this.${textOf(node.key)}`);
        } else {
          visit(node.value, parent, nameOf(node.key));
        }
        break;
      case "ArrayExpression":
        for (const element of node.elements) visit(element, parent, target);
        break;
      case "MemberExpression":
        visit(node.object, parent);
        if (node.computed) visit(node.property, parent);
        break;
      case "ChainExpression":
        chain(node.expression, parent);
        break;
      case "CallExpression":
      case "NewExpression":
        if (node.type === "CallExpression") callee(node.callee, parent);
        for (const argument of node.arguments) visit(argument, parent);
        break;
      case "UnaryExpression":
        if (!/^(typeof|delete)$/.test(node.operator)) visit(node.argument, parent);
        break;
      default:
        for (const [field, value] of Object.entries(node)) {
          if (NAMES.includes(field)) continue;
          for (const child of [value].flat()) if (child?.type) visit(child, parent);
        }
    }
    scope = outer;
  }

  visit(tree, null);
  for (const { at, text, replaces = 0 } of edits.sort((one, other) => one.at - other.at)) {
    pieces.push(source.slice(copied, at), text);
    copied = at + replaces;
  }
  return { code: pieces.join("") + source.slice(copied), sites };
}

module.exports = { rewrite };
