// Draws a Mermaid block. Mermaid is large, so only a page with a diagram loads it.

import { useData, withBase } from "vitepress";
import { defineComponent, h, onMounted, ref, watch } from "vue";

let loading;
let drawings = 0;

function loadMermaid() {
  loading ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = withBase("/mermaid.js");
    script.onload = () => resolve(globalThis.mermaid);
    script.onerror = reject;
    document.head.append(script);
  });
  return loading;
}

export const Diagram = defineComponent({
  props: { source: String },
  setup(props) {
    const { isDark } = useData();
    const svg = ref("");
    async function draw() {
      const mermaid = await loadMermaid();
      const theme = isDark.value ? "dark" : "neutral";
      mermaid.initialize({ startOnLoad: false, theme, fontFamily: "var(--vp-font-family-base)" });
      svg.value = (await mermaid.render(`diagram-${++drawings}`, decodeURIComponent(props.source))).svg;
    }
    onMounted(() => watch(isDark, draw, { immediate: true }));
    return () => h("figure", { class: "diagram", tabindex: 0, innerHTML: svg.value });
  },
});
