<VMAF version="vmaf-twin 0.1.0">
  <params qualityWidth="96" qualityHeight="72" />
  <fyi fps="83.43" />
  <frames>
    <frame frameNum="0" integer_adm2="1.00000303435927" integer_aim="0.0" integer_adm3="1.000001517179635" integer_adm_scale0="1.0000208384531257" integer_adm_scale1="1.0000002235914967" integer_adm_scale2="1.0000003749835475" integer_adm_scale3="1.0000004180909632" VMAF_integer_feature_motion_sad_score="0.0" integer_vif_scale0="1.0" integer_vif_scale1="1.0" integer_vif_scale2="0.9999997615814209" integer_vif_scale3="0.9999993443489075" float_ansnr="26.593338999694076" float_anpsnr="38.39750507110211" integer_motion2="0.0" integer_motion3="2.9711201985677085" vmaf="97.42864108778988" />
    <frame frameNum="3" integer_adm2="0.8486569929286779" integer_aim="0.002834142719645815" integer_adm3="0.9229114251045161" integer_adm_scale0="0.650241898228529" integer_adm_scale1="0.6802139447351151" integer_adm_scale2="0.8897632964717622" integer_adm_scale3="0.9721989626046992" VMAF_integer_feature_motion_sad_score="2.615192554615162" integer_vif_scale0="0.41376128792762756" integer_vif_scale1="0.8877364993095398" integer_vif_scale2="0.9549585580825806" integer_vif_scale3="0.983883261680603" float_ansnr="18.683124145422184" float_anpsnr="30.70736493134888" integer_motion2="2.615192554615162" integer_motion3="2.615192554615162" vmaf="65.82308008244657" />
    <frame frameNum="6" integer_adm2="0.8436575812531835" integer_aim="0.002894052765623524" integer_adm3="0.9203817642437799" integer_adm_scale0="0.6499739744527601" integer_adm_scale1="0.675508169647125" integer_adm_scale2="0.8882131736733258" integer_adm_scale3="0.976247852367605" VMAF_integer_feature_motion_sad_score="3.7496400056061923" integer_vif_scale0="0.42135944962501526" integer_vif_scale1="0.8903791308403015" integer_vif_scale2="0.953221321105957" integer_vif_scale3="0.9852408170700073" float_ansnr="18.393218440760304" float_anpsnr="30.722932276448457" integer_motion2="3.7496400056061923" integer_motion3="3.7496400056061923" vmaf="66.05988746453576" />
    <frame frameNum="9" integer_adm2="0.852547216871885" integer_aim="0.0029576732258869754" integer_adm3="0.924794771822999" integer_adm_scale0="0.6496465383858113" integer_adm_scale1="0.6763664546506105" integer_adm_scale2="0.8788275163906457" integer_adm_scale3="0.9726384370758794" VMAF_integer_feature_motion_sad_score="4.1007944742838545" integer_vif_scale0="0.4205416440963745" integer_vif_scale1="0.890312135219574" integer_vif_scale2="0.9555166959762573" integer_vif_scale3="0.9845115542411804" float_ansnr="18.518120393677993" float_anpsnr="30.660686586968776" integer_motion2="4.1007944742838545" integer_motion3="4.1007944742838545" vmaf="68.3036820054265" />
  </frames>
  <pooled_metrics>
    <metric name="integer_adm2" min="0.8436575812531835" max="1.00000303435927" mean="0.886216206353254" harmonic_mean="0.8840110044129343" />
    <metric name="integer_aim" min="0.0" max="0.0029576732258869754" mean="0.0021714671777890784" harmonic_mean="0.002169894658287097" />
    <metric name="integer_adm3" min="0.9203817642437799" max="1.000001517179635" mean="0.9420223695877326" harmonic_mean="0.9414553392900358" />
    <metric name="integer_adm_scale0" min="0.6496465383858113" max="1.0000208384531257" mean="0.7374708123800565" harmonic_mean="0.7254564271602961" />
    <metric name="integer_adm_scale1" min="0.675508169647125" max="1.0000002235914967" mean="0.7580221981560868" harmonic_mean="0.7478511611776386" />
    <metric name="integer_adm_scale2" min="0.8788275163906457" max="1.0000003749835475" mean="0.9142010903798203" harmonic_mean="0.9129467997652516" />
    <metric name="integer_adm_scale3" min="0.9721989626046992" max="1.0000004180909632" mean="0.9802714175347866" harmonic_mean="0.9802050734236232" />
    <metric name="VMAF_integer_feature_motion_sad_score" min="0.0" max="4.1007944742838545" mean="2.6164067586263022" harmonic_mean="1.3764250045717294" />
    <metric name="integer_vif_scale0" min="0.41376128792762756" max="1.0" mean="0.5639155954122543" harmonic_mean="0.5297293570376322" />
    <metric name="integer_vif_scale1" min="0.8877364993095398" max="1.0" mean="0.9171069413423538" harmonic_mean="0.9159450701620129" />
    <metric name="integer_vif_scale2" min="0.953221321105957" max="0.9999997615814209" mean="0.965924084186554" harmonic_mean="0.9657290826149076" />
    <metric name="integer_vif_scale3" min="0.983883261680603" max="0.9999993443489075" mean="0.9884087443351746" harmonic_mean="0.9883861939128957" />
    <metric name="float_ansnr" min="18.393218440760304" max="26.593338999694076" mean="20.546950494888637" harmonic_mean="20.069883170041187" />
    <metric name="float_anpsnr" min="30.660686586968776" max="38.39750507110211" mean="32.622122216467055" harmonic_mean="32.32539604905119" />
    <metric name="integer_motion2" min="0.0" max="4.1007944742838545" mean="2.6164067586263022" harmonic_mean="1.3764250045717294" />
    <metric name="integer_motion3" min="2.615192554615162" max="4.1007944742838545" mean="3.3591868082682295" harmonic_mean="3.277989228750828" />
    <metric name="vmaf" min="65.82308008244657" max="97.42864108778988" mean="74.40382266004968" harmonic_mean="72.44054636430734" />
  </pooled_metrics>
  <aggregate_metrics />
  <receipt backend_used="vulkan" device="llvmpipe (LLVM 15.0.6, 256 bits)" frame_import="host-copy">
    <feature_backend extractor="adm_vulkan" backend="vulkan" />
    <feature_backend extractor="motion_vulkan" backend="vulkan" />
    <feature_backend extractor="vif_vulkan" backend="vulkan" />
    <feature_backend extractor="float_ansnr" backend="cpu" fallback="the vulkan backend has no twin of this extractor" />
  </receipt>
</VMAF>
