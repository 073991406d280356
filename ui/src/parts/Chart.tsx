export function Chart({ svg }: { svg: string | null }) {
  if (!svg) return <p className="quiet">No model has the figures that this chart shows.</p>;
  // biome-ignore lint/security/noDangerouslySetInnerHtml: the engine draws it and escapes every name in it.
  return <div className="drawn" dangerouslySetInnerHTML={{ __html: svg }} />;
}
