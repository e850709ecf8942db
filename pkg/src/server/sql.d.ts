/** The build inlines a SQL file as text. */
declare module "*.sql" {
  const text: string;
  export default text;
}
